import json
import random
import sysconfig
from pathlib import Path

import pytest

from sigil_ledger.masking import Masker
from sigil_ledger.secret_names import secret_values
from sigil_ledger.secret_shapes import CREDENTIALS, TOKENS


def noise(length):
    return ("aB3dE6gH9k" * 20)[:length]


BEGIN, END = ("-----" + word + " RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
KEY = f"{BEGIN}\n{noise(64)}\n{noise(64)}\nQw==\n{END}"
SAMPLES = [
    ("openai", "sk" + "-" + noise(48)),
    ("openai", "sk" + "-proj-" + noise(40) + "_-" + noise(40)),
    ("anthropic", "sk" + "-ant-api03-" + noise(93)),
    ("github", "gh" + "p_" + noise(36)),
    ("github", "github" + "_pat_" + noise(22) + "_" + noise(59)),
    ("gitlab", "gl" + "pat-" + noise(20)),
    ("aws", "AK" + "IA" + noise(16).upper()),
    ("aws", "AS" + "IA" + noise(16).upper()),
    ("slack", "xo" + "xb-1234567890-1234567890-" + noise(24)),
    ("slack", "xa" + "pp-1-" + noise(40)),
    ("slack", "hooks.slack" + ".com/services/T0000000/B0000000/" + noise(24)),
    ("google", "AI" + "za" + noise(35)),
    ("google", "GOC" + "SPX-" + noise(28)),
    ("google", "ya" + "29." + noise(80)),
    ("stripe", "sk" + "_live_" + noise(24)),
    ("stripe", "rk" + "_test_" + noise(24)),
    ("stripe", "wh" + "sec_" + noise(32)),
    ("npm", "np" + "m_" + noise(36)),
    ("pypi", "py" + "pi-AgEIcHlwaS5vcmc" + noise(70)),
    ("hugging-face", "h" + "f_" + noise(34)),
    ("jwt", "ey" + "J" + noise(17) + ".eyJ" + noise(30) + "." + noise(43)),
    ("private-key", KEY),
    ("private-key", json.dumps(KEY)[1:-1]),
    ("private-key", KEY.replace("\n", "\r\n-")),
    ("private-key", f"{BEGIN}\n2\t{noise(64)}\n3\t{noise(64)}"),
]
ASSIGNED = [
    ("DB_PASSWORD={}\n", "swordfish"),
    ("export PGPASSWORD={}; psql", "p@ss;w0rd&it's"),
    ('MYSQL_PWD="{}" # local', "two words"),
    ("DB_PASS = {}\r\n", "hunter2"),
    ("AWS_SECRET_ACCESS_KEY={} aws s3 ls", "/" + noise(30) + "+" + noise(8)),
    ("aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
    ("SECRET_KEY_BASE={}", "2d3498b7c1f04e5a9b6d8c7e0f1a2b3c4d5e6f70"),
    ("HEROKU_API_KEY={}", "123e4567-e89b-12d3-a456-426614174000"),
    ("MAPS_KEY={}", noise(24)),
    ("  password: {}\n", "swordfish"),
    ("  password: {}\n", "unFdbJWlFVwU"),
    ("  POSTGRES_PASSWORD: '{}'", "Tr0ub4dor&3"),
    ('{{"clientSecret": "{}", "id": 4}}', "s3cr3t-value"),
    ('{{\\"password\\":\\"{}\\"}}', "hunter2"),
    ('api_key: str = "{}"', noise(20)),
    ("config['password'] = '{}'", "hunter2"),
    ("Server=db;Password={};User Id=sa", "Tr0ub4dor!"),
    ("//registry.example.org/:_authToken={}", noise(30)),
    ("https://example.org/?access_token={}&page=2", noise(30)),
    ("login --password={} --verbose", "swordfish"),
    ("login --token {} --verbose", noise(20)),
    ("curl -H 'X-Api-Key: {}' example.org", noise(20)),
    ("Authorization: Bearer {}", noise(20)),
    ("Authorization: Basic {}", "YWRhOmh1bnRlcjI="),
    ("curl -s -u ada:{} example.org", "hunter2"),
    ("mysql -u root -p{} shop", "hunter2"),
    ("docker login -u ada -p {} example.org", "hunter2"),
    ("<server><password>{}</password></server>", "hunter2"),
    ("curl -H 'Cookie: {}' example.org", f"theme=dark; id={noise(24)}"),
    ("sshpass -p '{}' ssh host", "hunter2"),
    ("machine example.org login ada password {}", "hunter2"),
    ("postgres://app:{}@db:5432/shop", "p@ss:w%20rd"),
    ("redis://:{}@cache", "swordfish"),
    ("# staging\ndb.example.org:5432:shop:app:{}\r\n", "swordfish"),
    ("*:*:*:postgres:{}", r"hunter\:2"),
    ("- name: DB_PASSWORD\n  value: {}\n", "hunter2"),
    ('+  - name: API_TOKEN\r\n+    value: "{}"\r\n', noise(20)),
    ('{{"name": "DB_PASSWORD",\n    "value": "{}"}}', "hunter2"),
    ('{{"Name":"db_password","Value":"{}"}}', "hunter2"),
    ("api_key: >-\n  {}\n", noise(30)),
    ('const apiKey =\n  "{}";', noise(70)),
    ('SECRET_KEY = (\n    "{}"\n)', noise(70)),
]
SURROUNDINGS = ["{}", "KEY={};", '"{}"', r"a\n{}\n", "x%3D{}&y", "\x1b[1;31m{}\x1b[0m", "\udc80{}."]


@pytest.fixture
def masker(state):
    return Masker(str(state), lambda: ["plum-Orchard-71"])


@pytest.mark.parametrize(("kind", "secret"), SAMPLES, ids=[kind for kind, _ in SAMPLES])
def test_a_secret_gets_one_placeholder_wherever_it_stands(masker, kind, secret):
    placeholder = masker.mask(secret)
    assert placeholder.startswith(f"[masked:{kind}:")
    for form in SURROUNDINGS:
        masked = masker.mask(form.format(secret))
        assert masked == form.format(placeholder)
        assert masker.secrets_in(form.format(secret)) == {placeholder: secret}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", "\n    "])
@pytest.mark.parametrize("last_lines", [[], ["Qw=="], [noise(62) + "=="], ["Qw==", "=aB3d"]])
def test_the_tail_of_a_private_key_is_masked(masker, newline, last_lines):
    tail = newline.join([noise(64), noise(65)[1:], *last_lines, END])
    for before in ("", f"$ tail key.pem{newline}"):
        assert list(masker.secrets_in(f"{before}{tail}{newline}").values()) == [tail]


def test_every_shape_has_a_sample_and_every_secret_its_own_placeholder(masker):
    openings = [secret for _, secret in SAMPLES] + [END]  # A key's tail has its own test.
    assert all(any(each.startswith(shape.start) for each in openings) for shape in TOKENS)
    assert len({masker.mask(secret) for _, secret in SAMPLES}) == len(SAMPLES)


@pytest.mark.parametrize(
    "text",
    [
        "commit 2d3498b7c1f04e5a9b6d8c7e0f1a2b3c4d5e6f70",
        "123e4567-e89b-12d3-a456-426614174000",
        "task-123e4567-e89b-12d3-a456-426614174000",
        "sk-learn-is-a-library-with-a-rather-long-name-2",
        "hf_hub_download(repo_id, filename, revision=None)",
        "npm_config_registry_with_a_very_long_name_indeed_yes",
        f'if "{BEGIN}" in text and "{END}" in text:',
        "[masked:github:short] and [masked]",
        "PASSWORD=[masked:password:0123456789] [masked:private-key:0123456789]",
        "connect(user, password=password, token=self.token, key=lambda row: row[0])",
        'password = getpass("Password: ")\napi_key = os.environ["API_KEY"]',
        "def login(password: str, token: bytes | None = None, passwd=None):",
        "export TOKEN=$(gh auth token) PASSWORD=$OTHER API_KEY=${KEY:-} SECRET=",
        "password: ${{ secrets.PASSWORD }}\ntoken: <your token>\nPASSWORD=********",
        "MAX_TOKENS=4096 TOKEN_TTL=3600 PASSWORD_FILE=/run/secrets/db USE_TOKEN=true",
        "PWD=/home/me SSH_AUTH_SOCK=/tmp/agent.4242 KEYTIMEOUT=1000",
        '{"key": "123e4567-e89b-12d3-a456-426614174000", "eos_token": "</s>"}',
        "cache_key = 2d3498b7c1f04e5a9b6d8c7e0f1a2b3c4d5e6f70",
        "Author: Ada <ada@example.org>\n--- PASS: TestLogin (0.01s)\npassed: 1204",
        "docker login --password-stdin -u 1000:1000; the --password option is old",
        "https://example.org:8080/a@b ssh://git@example.org postgres://u:${PW}@db",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: password\n",
        "- name: TOKEN_TTL\n  value: 3600s\n- name: DB_PASSWORD\n  value: $(OTHER)\n",
        'password:\n  "type": "string"\npassword:\n  minLength: 12\n',
        "if not password:\n    return\ndef store(password, value: Secret2):\n",
        "password: |\n  The password of the database.\n",
        "cat: /etc/passwd: Permission denied",
        "password: SecretStr\npassword: IHTTPPassword\npassword: userPwd\n",
        "wheel:*:0:root\ndaemon:*:19000:0:99999:7:::\narn:aws:lambda:*:*:function:resize",
        "zstyle :completion:*:git:*:commands",
        "ports: 127.0.0.1:5432:5432\nhost:5432:db:user:password",
        f"{noise(64)}\n-----END CERTIFICATE-----\nIt ends with {END}",
        "Basic authentication, or a Bearer authorization header",
    ],
)
def test_ordinary_text_is_left_alone(masker, text):
    assert masker.mask(text) == text


def test_ordinary_code_is_left_alone(masker):
    sources = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-s]*.py"))
    code = "".join(path.read_text(errors="replace") for path in sources)
    assert len(code) > 1_000_000
    assert masker.secrets_in(code) == {}


def test_masking_is_idempotent_and_its_pairs_restore_the_text(masker):
    rng = random.Random(5)
    pieces = [secret for _, secret in SAMPLES] + [shape.start for shape in TOKENS + CREDENTIALS]
    pieces += [" ", "\n", "-", "_", "x", ".", "\\n", "\udc80", BEGIN, END] * 4
    pieces += [form.format(value) for form, value in ASSIGNED] + ["plum-Orchard-71", "'", "@"] * 4
    for _ in range(2000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 8)))
        restored = masked = masker.mask(text)
        assert masker.mask(masked) == masked
        for placeholder, secret in masker.secrets_in(text).items():
            restored = restored.replace(placeholder, secret)
        assert restored == text


def test_repeated_openings_are_not_rescanned(masker):
    # Quadratic work on any of these would outlast the suite's time limit.
    for opening in (
        "eyJ",
        "-eyJ",
        "sk-",
        BEGIN,
        BEGIN + "\n1",
        END,
        "1" * 4000 + END,
        "a:*:",
        "AKIA",
        "glpat-",
        "gl" + f"pat-{noise(20)}.01.0a1b2c3d4",
        "://a:",
        "key",
        "pwd=",
    ):
        text = opening * (100_000 // len(opening))
        assert masker.mask(masked := masker.mask(text)) == masked


def test_long_text_is_masked_like_short_text(masker):
    padding = "\udc80 é 😀\n" * 2000
    for text in [secret for _, secret in SAMPLES] + [f.format(value) for f, value in ASSIGNED]:
        assert masker.mask(padding + text) == padding + masker.mask(text)


def test_a_secret_in_a_crowd_of_names_is_masked_whole(masker):
    crowd = "a.token=b.token," * 20
    assert noise(10) not in masker.mask(f'{crowd}password="{noise(150)}",{crowd}')


def test_values_are_masked_at_any_depth_and_not_in_place(masker, token):
    value = {"a": [{token: (token, 1, None)}]}
    assert masker.mask_value(value) == {"a": [{"[masked:github]": [masker.mask(token), 1, None]}]}
    assert token in value["a"][0]


@pytest.mark.parametrize(("form", "value"), ASSIGNED, ids=[form for form, _ in ASSIGNED])
def test_a_value_is_masked_for_what_stands_before_it(masker, form, value):
    ((placeholder, secret),) = masker.secrets_in(form.format(value)).items()
    assert (secret, masker.mask(form.format(value))) == (value, form.format(placeholder))


def test_a_digest_is_stable_in_one_state_folder_and_says_nothing_outside_it(state, tmp_path):
    def masked(folder):
        return Masker(str(folder)).mask("PASSWORD=hunter2")

    assert masked(state) == masked(state) != masked(tmp_path / "other")
    assert (state / "masking.key").stat().st_mode & 0o777 == 0o600
    assert masked(state / "masking.key" / "unusable").startswith("PASSWORD=[masked:password:")
    assert Masker().mask("PASSWORD=hunter2") == "PASSWORD=[masked:password]"


def test_only_variables_that_stand_out_are_masked_on_sight():
    variables = {
        "GH_TOKEN": "plum-Orchard-71",
        "db_password": "hunter2",
        "PGPASSWORD": "postgres",
        "PWD": "/home/ada",
        "SSH_AUTH_SOCK": "agent.4242",
        "GIT_AUTHOR_NAME": "Ada Lovelace",
        "API_KEY_FILE": "keys/api.txt",
        "MAX_TOKENS": "100000",
    }
    assert list(secret_values(variables.items())) == ["plum-Orchard-71", "hunter2"]


def test_a_variable_never_makes_a_path_unusable(masker):
    record = {"path": "/src/plum-Orchard-71/token=a1b2c3d4e5", "command": "cd plum-Orchard-71"}
    masked = masker.mask_value(record)
    assert masked["path"] == record["path"] and "Orchard" not in masked["command"]


def test_a_placeholder_is_restored_whichever_kind_it_was_masked_as(masker, state):
    source = "PASSWORD=plum-Orchard-71"
    assert Masker(str(state)).restore(masker.mask(source), source) == source
    assert masker.restore(masker.mask(source), "PASSWORD=another1") is None
