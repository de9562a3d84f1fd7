"""What is masked, and what is not. «» marks the secret. Tokens are put together here, so that no scanner sees one."""

import json
import random
import re
from pathlib import Path

import pytest

from support.helpdesks import from_message
from ticketseg.intake.masking import mask
from ticketseg.intake.masking.lexicon.words import Frequency, is_word
from ticketseg.intake.options import ReadOptions

RANDOM = "q7Zk2LmX9vB4nR8tYw3Hc6JdP1sF5gAe0uTi"
DEFAULT = ReadOptions()
PERSONAL = ReadOptions(mask_personal=("email", "phone", "ip"))
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))

SECRETS = [
    *(f"use «{prefix}{RANDOM}»." for prefix in ("ghp_", "glpat-", "xoxb-1-", "sk_live_", "AIza", "sk-proj-", "npm_")),
    f"id «AKIA{RANDOM[:16].upper()}»",
    f"«eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}».",
    f'"a\\n«ghp_{RANDOM}»"',
    f"https://hooks.slack.com/services/«T01/B02/{RANDOM}»",
    f"{BEGIN}«\n{RANDOM}\n  {RANDOM}\nab==\n»{END}\nThanks",
    f'"{BEGIN}«\\n{RANDOM}\\n»{END}"',
    f"{BEGIN}«\n{RANDOM}\n{RANDOM}»\n\nand so on",
    "postgresql://app:«s3cr3t»@db:5432/app",
    "amqp://app:«p@ss/w0rd»@broker/x",
    "redis://:«hunter2»@cache",
    f"https://«{RANDOM}»@git.example/x",
    "jdbc:oracle:thin:scott/«tiger»@db",
    "Authorization: Basic «dXNlcjpwYXNz»",
    f'-H "authorization: Bearer «{RANDOM}»" x',
    f"X-Api-Key: «{RANDOM}»",
    f"Cookie: theme=dark; sid=«{RANDOM}»",
    "curl -s \\\n  -u admin:«hunter2» https://x",
    "mysql -u root -p«hunter2» app",
    "CREATE USER a IDENTIFIED BY '«hunter»';",
    "ALTER ROLE a WITH PASSWORD '«hunter»';",
    "curl -u 'bob:**** «orchid»' https://x",
    "CREATE LOGIN a WITH PASSWORD = *'«hunter2»';",
    "password = «hunter2»",
    "password=«secret»",
    "password = «correcthorsebattery» and then it fails",
    "İ DB_PASSWORD=«Tr0ub4dor&3»\nDB_HOST=db",
    "password: «S3cr3t(Pa$$)!»\r\n",
    "Password: «$ecr3t»",
    "password: «hunter»",
    '{"password": "«two words»", "user": "kim"}',
    '{\\"password\\":\\"«hunter2»\\"}',
    "passwd=“«hunter»”,",
    "Server=db;Pwd=«hunter2»;User Id=sa",
    "?user=kim&password=«hunter2»&x=1",
    "<password>«hunter»</password>",
    '<property name="password" value="«hunter»"/>',
    "- name: DB_PASSWORD\n  value: «hunter2»",
    'db.setPassword("«hunter»")',
    "deploy --password «hunter» app",
    "My password is «hunter2».",
    "Passwort: «Geheim!»",
    "密码：«hunter2»，谢谢",
    f"aws_secret_access_key = «{RANDOM}/+ab»",
    f"token: «{RANDOM * 20}»",
    f"AccountKey=«{RANDOM}==»;EndpointSuffix=x",
    "I changed my password from «Fakeold#11» to «Fakenew#12» on LT-4481.",
    "«fakebeach99» is my password",
    "The password for bob2 is «mocklake19»",
    "New password:\n\n«Sham-Pelican-3»\nRegards",
    "The password is «Pass#2026»",
    "my password is «madeupmarmalade» and the folder is Invoices",
    "My password is «monkey».",
    "The passphrase is «correct horse battery staple».",
    "Login: frontdesk\nPassword: «Window»",
    "Password: «A1b2/C3d4+E5f6/G7h8==»",
    "DB_PASSWORD: «changeme»",
    "datasource.password=«mypassword»",
    "Ich habe das Passwort auf «Erdacht55» geändert.",
    "Yeni şifrem «sahte2030»'dur.",
    "パスワードを«kakuu111»から«kakuu222»に変更しました。",
    "제 비밀번호는 «gajjagae»입니다.",
    "Пароль: «выдуманныйслон»",
    "user/pw: kim/«fakeletters»",
    "Name,Password\r\nkim,«Fake1aaa»\r\nlee,«Fake2bbb»",
    "sqlcmd -S db -U sa -P «fake» -Q x",
    "net use S: \\\\files\\sales /user:kim «fake» /persistent:no",
    "echo 'deploy:«fake»' | chpasswd",
    "curl -b 'lang=en; sid=«abc123fake»' https://x",
    "UID=rep;PWD={«Fake;Semi}}4»};",
    "My PIN is «4071» on extension 4418.",
    "Le code de vérification est «583 204».",
    "Backup codes:\n1. «1111 2093»\n2. «2222 8841»\nCase 48213-99107",
    "«5555-5555-5555-4444» exp 04/31, the digits on the back are «902»",
    "«4111\xa01111\xa01111\xa01111» 12/29 «123»",
    "IBAN «BE68 5390 0754 7034» with thanks",
    "The temporary password you sent («Tq7-fake-Lm2») has expired already.",
    "I reset the password twice. «Pretend2031» is the latest one.",
    "Le mot de passe ne marche plus, j'ai essayé «fauxlapin2020» trois fois.",
    "My login is dkowal and I sign in with «Pretend#Larch8».",
    "Ich melde mich mit «Erfunden#Tanne4» an.",
    "The zip is encrypted, use «Unreal$Fern12» to open it.",
    "Our wifi is called Bakery-Guest and the key is «fakecrumpet2020»",
    "La mia password è «girasole».",
    "Мой пароль «подсолнух».",
    "The SIM asks for a PIN and «4821» isn't accepted.",
    "Die PIN geht nicht, ich habe «6627» eingegeben.",
    "The code from the authenticator app, «204 771», was rejected.",
    "I typed «111111-222222-333333-444444-555555-666666-000011-000022»",
    "user,pw\nkim,«Fake1aaa»\nuser,pw\nlee,«Fake2bbb»",
]
ORDINARY = [
    "password = getPassword()",
    'password = request.form.get("password")',
    'password = os.environ["DB_PASSWORD"]',
    "this.password = password;",
    "connect(user=user, password=db_password)",
    "if not bind(password=password):",
    "password = self.config.password",
    "token: string",
    "password: string;",
    "def login(password: str, token: Optional[str] = None):",
    "password varchar(255)",
    "password=${DB_PASSWORD} secret=$SECRET pwd=<your password> passwd={{ vault }}",
    "password == other",
    'log("password: " + password + "!")',
    "password= user=kim",
    "Access denied (using password: YES)",
    "I forgot my password: please reset it. The password is wrong.",
    "Enter password:\nERROR 1045",
    "SyntaxError: Unexpected token: 'function'",
    "max_tokens=4096 token_type=bearer password_file=/run/secrets/db",
    "ALL=NOPASSWD: ALL",
    "PWD=/Users/kim PWD: '/Applications/Studio'",
    "var rowPassword = ui.createRow({});",
    "SET password='\".$pass1.\"'",
    "Authorization: AWS4-HMAC-SHA256 SignedHeaders=host",
    "androidx.credentials:credentials:1.3.0-alpha02",
    "PublicKeyToken=b77a5c561934e089",
    "io.jsonwebtoken:jjwt-api:0.11.5",
    "--- PASS: TestImport",
    "http://host:8080/a?mail=kim@example.com tcp://10.0.0.1:60895@61616",
    "Authorization: Bearer <token>",
    "at a.TokenStore.secret(TokenStore.java:88)",
    f'pem.replace("{BEGIN}", "").replace("{END}", "")',
    "commit 3f786850e387550fdab836ed7e6dc881de23001b task-abcdefghijklmnopqrstuvwxyz0123456789",
    "kim@example.com 10.1.2.3 +49 30 1234567",
    "Password: expired",
    "My password is tricky. The password is autofilled.",
    "Password reset: jsmith42",
    "I forgot my password and my username is jsmith42.",
    "The password is ******** on host42b.",
    "The password is AES256 encrypted.",
    "Je wachtwoord is ingesteld.",
    "パスワードはKeePassで管理しています",
    "login.password=Mot de passe",
    "Can't locate revision identified by '78ebf428e6d0'",
    "docker run -u root -p 8080:80 web",
    "You should set a password with usermod -p to unlock it",
    "Delivery to MG Road, PIN code 411001",
    "The card is 4111 1111 1111 1112, the IBAN BE68 5390 0754 7035",
    "Order 4111 1111 1111 1111",
    "d18 4028000000000000",
    "[sudo] password for kim:\n2911523",
    "new String(passwd, StandardCharsets.UTF_8);",
    "My visitor pass is A-20931.",
    "La mia password è scaduta. Das Passwort ist gespeichert.",
    "I log in with jsmith42 and my usual password.",
    "I changed my password but the project Phoenix2030 is gone.",
    "Password reset please. Thanks, sunflower88",
    "My wifi works but the licence key is FAKE1234ABCD.",
    "My PIN stopped working on my Latitude 5420.",
    "I pressed Ctrl+Alt+F5, logging in with Ctrl+Alt+F1",
]


def check(marked, options):
    text = re.sub("[«»]", "", marked)
    expected = re.sub("«(.*?)»", lambda secret: re.sub(r"\S", "*", secret[1]), marked, flags=re.DOTALL)
    assert mask(text, options) == expected
    assert mask(expected, options) == expected


@pytest.mark.parametrize("marked", SECRETS + ORDINARY)
def test_secrets_are_masked_and_ordinary_text_is_not(marked):
    check(marked, DEFAULT)


TICKETS = [json.loads(line) for line in Path(__file__).with_name("secrets.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("case", TICKETS, ids=lambda case: case["id"])
def test_tickets_lose_their_secrets_and_keep_the_rest(case):
    masked = mask(case["body"], DEFAULT)
    for secret in case["hide"]:
        start = case["body"].index(secret)
        assert masked[start : start + len(secret)] == re.sub(r"\S", "*", secret)
    assert [kept for kept in case["keep"] if kept not in masked] == []


CASE_FILES = sorted((Path(__file__).parents[3] / "research" / "benchmarks" / "masking_cases").glob("*.txt"))
assert CASE_FILES, "without them the test below would be skipped"


@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: path.stem)
def test_nine_in_ten_secrets_are_masked_and_few_look_alikes(path):
    hidden, wrong = [], []
    for line in path.read_text(encoding="utf-8").splitlines():
        marked = line.replace("⏎", "\n")
        text = re.sub("[⟦⟧]", "", marked)
        masked = mask(text, DEFAULT)
        for number, secret in enumerate(re.finditer("⟦([^⟧]*)⟧", marked)):
            hidden.append(masked.startswith(re.sub(r"\S", "*", secret[1]), secret.start() - 2 * number))
        if marked == text and not line.startswith("## "):
            wrong.append(masked != text)
    assert sum(hidden) >= 0.9 * len(hidden) > 0
    assert sum(wrong) <= 0.03 * len(wrong)


def test_the_word_list_knows_words_with_or_without_accents():
    assert all(map(is_word, ["Marmalade", "nieprawidłowe", "nieprawidlowe", "ungültig", "неверный"]))
    assert not is_word("madeupmarmalade")
    assert not is_word("marmalade", Frequency.COMMON)


def test_personal_data_is_masked_on_request():
    check("«kim.lee@example.co.uk», «+49 30 1234567», «(555) 123-4567», «10.1.2.3»:80, «2001:db8::1»", PERSONAL)
    check("icon@2x.png react@18.2.0 127.0.0.1 1.2.3.4.5 2026-03-05 09:30:00 +0100 1772703000 Face::add", PERSONAL)


def test_allow_list_and_switch():
    check("password=changeit pwd=demo[1] secret=«other»", ReadOptions(mask_allow=("change*", "demo[1]")))
    check("password=hunter2", ReadOptions(mask_secrets=False))


def test_every_field_is_masked_and_after_its_markup_is_gone():
    event = {
        "ticket_id": 1,
        "subject": "password=hunter2",
        "body": "<b>password</b>&nbsp;= hun<i>ter2</i>",
        "body_format": "html",
        "url": "https://a:hunter2@desk.example",
        "tags": ["pwd=hunter2"],
        "attributes": {"db": {"password": "hunter2"}, "notes": ["secret: hunter2"], "product": "ledger"},
    }
    (update,) = from_message(event)
    assert "ter2" not in repr(update)
    assert update.ticket_fields["attributes"]["product"] == "ledger"


PIECES = re.findall(r"\w+|\W", " ".join(SECRETS).replace("«", "").replace("»", ""))


def test_masks_keep_the_length_change_only_to_stars_and_are_idempotent():
    generator = random.Random(0)
    characters = [chr(generator.randrange(limit)) for limit in (0x20, 0x100, 0x3000, 0x110000) for _ in range(200)]
    pieces = [*SECRETS, *ORDINARY, *PIECES, *characters]
    for _ in range(1000):
        text = re.sub("[«»]", "", "".join(generator.choices(pieces, k=generator.randint(1, 8))))
        masked = mask(text, PERSONAL)
        assert all(new in (old, "*") for old, new in zip(text, masked, strict=True)), text
        assert mask(masked, PERSONAL) == masked, text
