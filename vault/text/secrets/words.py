"""The words by which secrets are labelled and talked about, as patterns over lower-case text."""

# A letter of a script that puts spaces between words. In Chinese, Japanese and Korean a label runs on.
LETTER = "[a-zà-öø-ɏа-яёії]"

PASSWORD = (
    r"pass ?(?:word|phrase)|passw(?:d|ort)|passcode|(?:wi-?fi|wpa2?|wlan)[ -](?:key|schlüssel|code)|code wi-?fi"
    r"|pre-?shared[ _-]?key|kennwort|mot de passe|contraseña|wachtwoord|lösenord(?:et)?|passord(?:et)?|adgangskode"
    r"|salasana|hasło|jelszó|şifre(?:si|m)?|парол(?:ь|ем)|κωδικός|mật khẩu|kata sandi"
    r"|كلمة (?:المرور|السر)|رمز عبور|סיסמה"
    r"|पासवर्ड|รหัสผ่าน|密码|密碼|口令|パスワード|비밀번호|비번|암호"
)
# These also mean other things, or are parts of other words.
SHORT_PASSWORD = r"pass|pwd?|psw|psk|mdp|senha|clave|heslo|parola"
PIN = (
    r"pin(?:[ -]?code)?|пин(?:-код)?|puk|暗証番号|cv[vc]"
    r"|(?:door|alarm|gate|safe|access|entry|unlock|lock|lockbox|keypad|security|garage) (?:code|combination)"
)
PHRASE = r"(?:seed|recovery|secret) (?:phrase|words)|mnemonic|助记词"
CODES = r"(?:recovery|backup) codes?"
TOKEN = (
    r"(?:api|access|secret|private|licen[sc]e|auth|account|app|master|admin|encryption|signing|recovery)"
    r"[ _.-]?(?:key|schlüssel)|token|secret|bearer|authorization|pat|токен|секрет|jeton"
    r"|密钥|密鑰|秘钥|令牌|私钥|トークン|シークレット|토큰"
)
KEY = (
    r"key|auth|salt|pepper|seed|hmac|totp|sig(?:nature|\b)|cookie|session(?:_?id)?|sessid|sid|appid"
    r"|schlüssel|clé|cle|chave|chiave|ключ|キー|키"
)
LOGIN = (
    r"basic auth|root|admin|log ?in|log ?on|sign[ -]?in|cred(?:ential)?s?|user(?:name)?|account"
    r"|wi-?fi|wlan|zugang(?:sdaten)?|identifiants|usuario|логин|账号|帐号|账户"
)

# What may stand between a label and its value.
IS = (
    r"is|are|was|be|'s|’s|to|now|still|remains|both|just|currently"
    r"|ist|lautet|war|auf|(?:c['’])?est|es|era|é|è|är|jest|là|adalah|это|теперь|на"
)
IS_UNSPACED = r"是|为|為|改成了?|换成了?|设成了?|は|은|는"
# After one of these, the label is still what the sentence is about: "password for the NAS", not "password policy".
OF = (
    r"and|for|of|on|to|at|in|i|we|that|which|has|had|will|should|got|changed|set|reset|updated|used|here|there"
    r"|de|del|della|di|per"
)
# Parts of a name that make it about a secret, not the secret: `token_url`, `secretName`, "key id".
ABOUT = (
    r"ids?|names?|files?|path|dir|ur[li]|uris|endpoint|arn|ref|type|kind|len|length|size|min|max|limit|count|ttl"
    r"|expir\w*|timeout|header|field|column|label|prompt|policy|pattern|regex|hint|env|var|prefix|version|mode"
    r"|algorithm|encryption|encoder|hasher|hashing|backend|provider|manager|store|reset|enabled|required|command"
    r"|cmd|fingerprint|contract|address|usage|budget|rotation|authentication|error|message|placeholder|strength"
)
# What makes a key or a token no credential when it comes first: "primary key", `pad_token`, `proxy_pass`.
HARMLESS = (
    r"public|pub|publishable|primary|foreign|sort|partition|cache|idempotency|object|s3|redis|row|hot|host|gpg|pgp"
    r"|kms|recv|site|dedupe?|shard|i18n|translation|flag|design|pad|eos|bos|unk|sep|cls|mask|page|next|continuation"
    r"|existing|tls|pull|proxy|fastcgi|uwsgi|grpc|render|first|second|boarding|postal|gpio|reset|hashed"
)
# What, shortly before a random string, says that it only identifies something.
IDENTIFIES = (
    r"h1|verification|challenge|ids?|uuid|guid|cid|commit|sha\d*|md5|hash|digest|checksum|fingerprint|integrity|etag|revision|rev|build|trace"
    r"|public|pub|publishable|address|wallet|nonce|cursor|ssh-\w+|ecdsa-\w+|base64|example(?!\.)|sample|fixture|sheet"
    r"|spreadsheet|doc|document|folder|file|database|page|playlist|channel|request|certificate|cert|公钥|哈希"
)

# Words that tell of a secret, in the place where it could stand: "password: see the wiki", "is mandatory".
DESCRIBING = frozenset(
    """
    a an the this that these those it its your our their his her my some any each every all no not none nor
    in on at by to of for from with without via per as under behind inside over than like and or but if when
    is are was be has have must should can cannot will may do does don't never always only also still just too
    now same other see ask use uses get run read check enter type choose pick click contact leave keep look call
    null nil true false yes off n/a na tbd todo unknown unset empty blank default prompt auto manual plain text
    str string bytes bool boolean int integer number char varchar object secretstr uuid input value undefined
    minimum maximum min max least most long short weak strong wrong right bad good fine okay old new stale safe
    secure insecure private public unique random simple complex mandatory necessary temporary different invalid
    valid incorrect correctly missing lost gone known shown sent kept set reset written hidden given chosen
    forgotten taken built here there elsewhere somewhere whatever what where below above characters chars digits
    daily weekly monthly yearly plaintext cleartext lowercase uppercase numeric alphanumeric write readonly
    password passwd passphrase pass pwd secret token key changeme example placeholder dummy xxx redacted
    vault keychain keyring bitwarden vaultwarden lastpass keepass keepassxc dashlane doppler sops okta sso ldap
    env environment config bcrypt scrypt argon oauth jwt
    siehe keine kein mindestens erforderlich unbekannt voir aucun obligatoire requis ver ninguna obligatoria
    requerida mínimo obrigatória нет обязателен см
    """.split()  # noqa: SIM905 - a list of this length reads better as text
)
