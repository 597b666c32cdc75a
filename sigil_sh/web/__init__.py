"""Reading and searching the web, once the user has switched that on."""
