"""Passwords that are known by their place in a command, a call or a configuration line."""

from vault.text.secrets.shapes import Found
from vault.text.secrets.values import Look, compiled, value_at

_ARGUMENTS = r"\b(?:[^\n|;&]|\\\n){0,200}?"
_USER = r"""["']?[\w.@\\-]{0,60}"""

# By a hint that the text must hold, the pattern that ends where the password starts.
_BEFORE_PASSWORD = {
    "mysql": rf"\bmysql\w{{0,8}}{_ARGUMENTS} -p",
    "mariadb": rf"\bmariadb{_ARGUMENTS} -p",
    "mongo": rf"\bmongo(?:sh|dump|restore|export|import)?{_ARGUMENTS} -p ",
    "sshpass": r"\bsshpass -p ?",
    "-cli ": rf"\b(?:redis|valkey|keydb)-cli{_ARGUMENTS} (?:-a|--pass) ",
    "freerdp": rf"freerdp\d?{_ARGUMENTS} /p:",
    "ssh-keygen": rf"\bssh-keygen{_ARGUMENTS} -[NP] ",
    "net user": r"\bnet user \S{1,60} (?!/)",
    "getconnection(": r"""\.getConnection\([^,\n]{1,200}, ?[^,\n]{1,60}, ?(?=["'])""",
    "login ": rf"\b(?:docker|podman|helm|az|oc|cf|skopeo|oras)(?: registry)? login{_ARGUMENTS} -p ?",
    "sqlcmd": rf"\bsqlcmd{_ARGUMENTS} -P ?",
    "mosquitto": rf"\bmosquitto_[ps]ub{_ARGUMENTS} -P ",
    "ipmitool": rf"\bipmitool{_ARGUMENTS} -P ",
    "zip ": r"\b(?:un)?zip (?:-\w+ ){0,4}-P ",
    "7z": rf"\b7za? [aext]{_ARGUMENTS} -p",
    "ldap": rf"\bldap[a-z]{{3,8}}{_ARGUMENTS} -w ",
    "curl": rf"\bcurl{_ARGUMENTS} (?:-[uU]|--(?:proxy-)?user)[ =]?{_USER}:",
    "http ": rf"\bhttp{_ARGUMENTS} (?:-a|--auth)[ =]{_USER}:",
    "smbclient": rf"\bsmbclient{_ARGUMENTS} -U ?{_USER}%",
    "htpasswd": r"\bhtpasswd -\w{0,3}b\w{0,3} \S{1,99} \S{1,60} ",
    "nmcli": rf"\bnmcli{_ARGUMENTS} (?:password|wifi-sec\.psk) ",
    "openssl": rf"\bopenssl{_ARGUMENTS} -k ",
    "lftp": rf"\blftp{_ARGUMENTS} -u {_USER},",
    "mc alias": r"\bmc alias set (?:\S{1,99} ){3}",
    ":5432:": r"[\w.*-]:5432:[\w*-]{1,60}:[\w*-]{1,60}:",
    "auth ": r"(?m)(?:^|> )AUTH (?=\S{6,99}$)",
    " -p ": r" -u ?[a-z][\w.@-]{0,40} -p (?![\d:.]{1,30}(?!\S))(?=\S{0,40}\d)",
    "rabbitmqctl": r"\brabbitmqctl (?:add_user|change_password) \S{1,60} ",
    "sqlplus": r"\bsqlplus (?:-\w+ )?\w{1,40}/(?=[^\s@]{1,99}@)",
    "chpasswd": rf"\becho {_USER}:(?=[^\n|]{{1,99}}\| ?(?:sudo )?chpasswd)",
    "echo ": r"\becho (?:-n )?(?=[^\n|]{1,99}\| ?(?:sudo -S|[^\n|]{0,99}(?:--password-stdin|passwd --stdin)))",
    "securestring": r"(?i)ConvertTo-SecureString (?:-String )?(?=['\"])",
    "identified ": r"(?i)\bidentified (?:with \w{1,30} )?by (?=['\"]|\w{1,60};)",
    "requirepass": r"\brequirepass ",
    "masterauth": r"\bmasterauth ",
    "snmp": r"\bsnmp-server community ",
    "enable secret": r"\benable secret (?:\d )?",
    "machine ": r"\bmachine \S{1,99}\s+login \S{1,99}\s+password ",
    "@tcp(": r"\b\w{1,40}:(?=[^\s@]{1,99}@tcp\()",
    "auth": r"""(?:\bauth ?= ?[(\[]|Auth\()["'][^"'\n]{1,60}["'], ?(?=["'])""",
    "basic ": r"""\b(?i:authorization\W{1,6}basic) (?=[A-Za-z0-9+/]{8})(?![a-z]+\b(?!=))""",
    "login(": r"""\blogin\(["'][^"'\n]{1,60}["'], ?(?=["'])""",
    "credential(": r"""Credential\(["'][^"'\n]{1,60}["'], ?(?=["'])""",
}


def in_commands(text: str, lowered: str) -> Found:
    """The passwords that are given to a program which is known to take one there."""
    for hint, pattern in _BEFORE_PASSWORD.items():
        for found in compiled(pattern).finditer(text) if hint in lowered else ():
            if (value := value_at(text, found.end())) and value.look() >= Look.WORD:
                yield value.start, value.end, "a password"
