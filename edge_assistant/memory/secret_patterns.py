"""The vocabulary behind `secrets`. All are matched without regard to case, and every repeat is bounded or anchored."""

_LOCKS = (
    r"door|gate|alarm|safe|(?:pad|bike ?)?lock|lock ?box|key ?(?:pad|safe|box)|garage|(?:brief|suit)case|cash ?box"
    r"|vault|intercom|buzzer|ipad|tablet"
)
_CODE_OWNERS = (
    rf"{_LOCKS}|locker|entry|entrance|access|security|unlock|building|room|lift|elevator|guest|phone|iphone"
    r"|voicemail|sim|card|atm|bank|controls?|immobili[sz]er|radio|shed|office|wi-?fi|secret|verification|verify|reset"
    r"|recovery|backup|one[ -]time|2fa|mfa|two[ -]factor|auth(?:enticat(?:or|ion))?|sms|log-?in|sign[ -]in|activation"
    r"|digit|screen|disarm|master"
)
_KEY_OWNERS = (
    r"api|secret|private|access|admin|auth|ssh|signing|encryption|recovery|licen[cs]e|product|master|service|deploy|bot"
    r"|bearer|refresh|session|client|app|webhook|aws|openai|stripe|github|rsa|jwt|oauth|activation"
)
_CUES = {
    "harmless": r"pass(?:word|code) (?:managers?|polic(?:y|ies)|hints?|generators?|hash\w{0,3}|length|field|rules?)"
    r"|(?:post(?:al)?|zip|dress|error|area|dial+ing|country|status|exit|source|promo|discount|voucher|coupon|tax|qr|bar"
    r"|colou?r|hex|course|booking|product|fault|sort|swift|morse|cheat|referral|airport|paint|tracking"
    r"|project|billing|cost|cent(?:re|er)|employee|staff|customer|module|class|branch|store|item|part|job|diagnosis|icd"
    r"|cpt|sic|hs|return|response|http|python|confirmation|reservation|invite|friend|model)[ -]codes?"
    r"|(?:primary|foreign|public|answer|spare|car|house|sort|cache|partition) keys?"
    r"|(?:rolling|safety|enamel|bowling|hair|lapel|map|\d{1,3})[ -]pins?|pin (?:the|it|this|that|down|a|an|my|up|them)"
    r"|(?:bus|boarding|season|day|rail|ski|gym|mountain|travel|parking|first|second|a|to|will|i|not|n't) pass"
    r"|(?:library|loyalty|membership|sim|graphics|sd|club|gym|business|oyster) card(?: number)?",
    "phrase": r"(?:recovery|seed|mnemonic|backup|wallet|secret) (?:phrase|words|seed)|mnemonic|(?:12|24) words",
    "answer": r"(?:security|secret) (?:questions?|answers?)|secret word|safe ?word|memorable (?:word|answer"
    r"|place|information)"
    r"|(?:mother|mum|mom)['’]?s maiden name",
    "password": r"p[ao]s{1,3}[ -]?(?:w[oe]?r?d|wrod|owrd|wor|wort|wprd|woord)s?|pssword|p[a@]ssw0rd|pass ?phrases?"
    r"|pwd?|p/w|psw|pswd|(?:(?<=the )|(?<=my ))pass(?= for | is )|pass(?=[:=]| is | \S{0,30}\d)"
    r"|(?:wi-?fi|wpa2?|wep|network)(?: security)? key|log-?ins?(?! code)|credentials|creds"
    r"|(?:keepass|bitwarden|lastpass) master|contrase[ñn]a|clave|mot de passe|mdp|kennwort|wachtwoord|senha"
    r"|palavra-passe|has[łl]o|heslo|l[öo]senord|adgangskode|passord|salasana|jelsz[óo]\w{0,2}|[şs]ifre\w{0,3}|parola\w?"
    r"|kata sandi|mật khẩu|парол\w{1,2}|κωδικός|كلمة (?:المرور|السر)|סיסמה|पासवर्ड",
    "pin": r"[mt]?pins?(?:[ -]?(?:codes?|numbers?|nummer|kod|no\b))?|geheimzahl|пин(?:-код)?|nip",
    "code": rf"(?:{_CODE_OWNERS})[ -]?(?:codes?|combination|combo)|pass ?codes?|puk|t?otp|cv[vc]2?|c[óo]digo secreto"
    r"|code secret|unlock pattern|authenticator|verification(?= is)"
    r"|digits on the back|(?<=sent me a )number",
    "token": rf"(?:{_KEY_OWNERS})[ _-]?(?:keys?|tokens?|secret)|token|bearer|session (?:cookie|id)"
    rf"|(?<=my )key(?= for )",
    "card": r"(?:credit|debit|bank) card(?: number)?|card (?:number|no)|(?-i:[Cc]ard|CARD)|visa|mastercard|amex|cc",
    "identity": r"ssn|social security(?: number)?|(?:my|your) social(?! media)"
    r"|national (?:insurance|id(?:entity)?)(?: number)?"
    r"|ni (?:number|no)|nino|(?-i:NI|SIN|TIN|PAN)|my (?:sin|ni)|social insurance(?: number)?|aadh?aa?r(?: number)?"
    r"|cpf|bsn|pesel|nric|curp|dni|nie|nif|cnic|hkid|tfn|itin|ppsn?|personnummer|codice fiscale|steuer-?id"
    r"|(?:tax(?: file)?|resident registration|green card|identity(?: card)?|id card|nhs|medicare|ird|cpr) (?:number|no)"
    r"|(?:tax|emirates|government) id|(?:my|your) id number|passport(?: number| no)?"
    r"|driv(?:er['’]?s|ing) licen[cs]e(?: number)?|iban|bank account(?: number)?|routing number"
    r"|(?:account|acct|a/c) (?:number|no)|(?:savings|checking|current) account(?: number)?",
    "lock": rf"(?:{_LOCKS}|combination|combo|unlocks?)(?![ -]?(?:code|comb))",
    "vague": r"codes?|keys?|secret",
}
# Scripts that are written without spaces have no word boundaries.
_UNSPACED = {"password": "|(?:密码|密碼|パスワード|비밀번호|รหัสผ่าน)[是为は는]?", "pin": "|(?:暗証番号|验证码)[是为は]?"}
CUES = "|".join(rf"(?P<{kind}>\b(?:{source})(?!\w){_UNSPACED.get(kind, '')})" for kind, source in _CUES.items())

SHAPES = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z ]{0,40}-----|(?:\s++[\w+/=]{16,}+)+)"
    r"|(?<![\w-])(?-i:eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|SG\.[\w.-]{30,}"
    r"|(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|npm_|pypi-|whsec_|shpat_|dop_v1_|gsk_"
    r"|ya29\.)(?=[\w-]{0,40}[\dA-Z])[\w-]{12,})"
)
NUMBER_SHAPES = (
    r"(?<![\w+./-])(?:(?P<card>[2-6]\d{3}(?:[ -]?\d{4}){3}|3[47]\d\d[ -]?\d{6}[ -]?\d{5})"
    r"|(?P<iban>[a-z]{2}\d\d(?: ?(?:(?-i:[A-Z\d]{4}))){2,7}(?: ?(?-i:[A-Z\d]{1,3}))?)"
    r"|\d{3}-\d\d-\d{4}|\d{3}\.\d{3}\.\d{3}-\d\d)(?![\w-])"
)
ASSIGNMENTS = (
    r"://[^\s/:@]{0,80}:(?P<value>[^\s/@]{1,200})@",
    r"(?:(?<![a-z])(?:pass(?:word|wd|phrase)?|pwd?|secret|token|(?:api|secret|access|private|auth)[_-]?key)|(?-i:_KEY))"
    r"""(?:["']? ?= ?["']?|["']: ?["']|(?<=_\w{3}): )(?P<value>[^\s"'`,;&()\[\]=]{4,400}+)(?![(\[])""",
)
PLACEHOLDER = (
    r"^(?:[<{%]|\$(?:[{(]|(?-i:[A-Z_]+$))|[*x.•_-]+$|(?:your|my)[_ -](?:\w+[_ -])?(?:key|token|pass|secret))"
    r"|^(?:os|process)\.|^(?:none|null|true|false|password|redacted|string|incorrect|invalid|wrong|expired)$|[_-]here$"
)
_VALUE = r"(?P<value>[^\s\"',;]{3,80}+)"
UNNAMED = (
    ("vague", rf"\bi (?:always )?use {_VALUE} for (?:everything|all my|every )"),
    ("password", rf"\bi (?:always )?use {_VALUE} for (?:everything|all my (?:accounts|logins))"),
    (
        "password",
        rf"\b(?:(?:sign|log)(?:s|ged|ed)? ?[io]n|(?:un)?lock(?:s|ed)|encrypted)\b[^.,\n]{{0,40}}? with {_VALUE}",
    ),
    ("password", rf"\bto (?:open|unlock|get into|log ?in)\b[^.\n]{{0,30}}? (?:type|enter) {_VALUE}"),
    ("password", rf"\bi reset it\b[^.\n]{{0,16}}? (?:it['’]?s|to) {_VALUE}"),
    ("password", rf"\bwi-?fi: [\"']?{_VALUE}"),
    ("lock", r"\b(?P<value>\d{3,8}) (?:opens|unlocks|disarms)\b"),
    ("lock", r"\b(?:disarm|unlock|to get in(?:to)?)\b[^.\n]{0,30}? (?:with|press|type|enter) (?P<value>\d{4,8})\b"),
    ("lock", r"\blast (?:four|4)(?: digits)? of my (?:social|ssn)(?: are| is|:) (?P<value>\d{4})\b"),
    ("dial", r"\b(?P<value>(?:left|right) \d\d?(?:,? (?:left|right) \d\d?){2,4})\b"),
)
# So like a password that any talk of signing in, anywhere near, is enough.
STRIKING = (
    r"(?<![\w@/.$-])(?-i:[A-Z][a-z]{3,20}\d{2,4}[!#$*]?|[A-Za-z]{3,12}(?:-[A-Za-z]{3,12}){1,3}-\d{2,4}"
    r"|(?=[\w!#$*]{0,30}\d)(?=[\w!#$*]{0,30}[a-z]{3})\w{3,20}[!#$*]\w{2,20})(?![\w@/(-]|\.\w)"
)
SIGNING_IN = (
    r"\b(?:passwords?|(?:for|to) (?:log|sign)(?:g?ing)? ?in|what i use (?:at|for)|when it asks"
    r"|(?:it['’]?s|the one) for (?:my|the) (?:computer|laptop|router|e-?mail|bank|wi-?fi|account))\b"
)
WALLET = r"\b(?:wallet|(?:seed|recovery) phrase|metamask|trezor)\b"

# Things that mix letters and digits and are not secrets.
ORDINARY = (
    r"\d{1,4}(?:st|nd|rd|th|s|[ap]m|k|[kmgt]b|[mg]hz|h|hrs?|mins?|x)|\d+-(?:digit|char|bit|word|day|factor|step"
    r"|year)\w*"
    r"|1password|[23]fa|(?:sha|md|aes|rsa|wpa|utf|base|argon|oauth|fido|pbkdf|ed|[hr]s|win(?:dows)?|ios|office|ipv|gpt"
    r"|python|auth|x|ps|esp|ubuntu|debian|fedora|android|iphone|pixel|galaxy|postgres|mysql|java|node|error|microsoft)"
    r"-?\d{1,5}(?:id)?|v?\d{1,2}\.\d{1,2}(?:\.\d{1,2})?|0x[\da-f]+|[^@]+@[\w-]+\.[a-z.]{2,10}"
    r"|(?:https?|www\.|/|~/|\./).*|[\w.-]+\.(?:com|org|net|io|txt|py|js|json|env|pem|pdf|ya?ml|zip)|[$£€][\d.,]+k?"
    r"|\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{2,4}|\d\d/\d\d(?:\d\d)?|\+\d[\d -]*|(?-i:[A-Z]+(?:_[A-Z]+)+)"
)
OTHER_NUMBER = (
    r"\b(?:order|flight|tracking|parcel|invoice|imei|serial|isbn|ref(?:erence)?|booking|ticket|error|port|version|model"
    r"|(?:phone|mobile|house|locker|member(?:ship)?) (?:number|no)|call|ext(?:ension)?|postcode|zip|user(?:name)?"
    r"|ssid|account name|handle|gamertag)\b"
)
CHANGE_OF_SUBJECT = (
    rf"{OTHER_NUMBER}[^,/]{{0,12}}$|(?:\b(?:and|but)|[,.;]) (?:my|our|the|his|her|their) (?!new|old|code|pin"
    rf"|pass)[^,]*$"
    r"|\b(?:room|flat|apartment|locker|unit|line|page|balance|limit|expir\w+|ends|ending|fee|price|cost)\b(?: \w+)? $"
    r"(?<!for my locker is )(?<!for the locker is )"
    r"|[.!?\n]\s*\w[^.!?\n]{24,}|\b(?:like|such as|e\.g\.|example),? $"
)
COUNTED = (
    r"\s?(?:%|(?:char(?:acter)?s?|digits?|letters|words|bits?|bytes|times|tokens|days|weeks|months|years|hours|minutes"
    r"|seconds|dollars|euros|pounds|quid|points|lines|miles|mm|cm|kg|mg|sq|feet|rows|error|[ap]m)\b)"
    r"| (?-i:[A-Z][a-z]+ (?:St|Street|Road|Rd|Avenue|Ave|Lane))\b"
)
UNIT = r" (?!(?:and|but|so|if|now|this|btw|lol|in case|until|from|for|by the way|please|remember)\b)[a-z]"
_FOREIGN_IS = r"es|est|c['’]est|ist|lautet|é|è|är|er|on|je|jest|to|adalah|là|hai|это|是|为|は|는|은|هي"
DIRECT = rf"(?:['’]s)?[^\w.?!]{{0,6}}(?:(?:is|was|are|its|it['’]s|it is|iz|si|{_FOREIGN_IS})[^\w.?!]{{1,6}})?(?:now )?"
LINK = (
    rf"(?:\b(?:is|was|are|be|its|it['’]s|as|reads|says|been|shows|use|using|tried|typed|number|{_FOREIGN_IS})"
    r"(?: (?:now|still|just|definitely|actually|always|probably|literally|either))?[\s:]{1,4}"
    r"|(?<!\d)[,:=(?–—/]\s{0,3}| - |\w\.\s(?=$))$"
)
LOCK_LINK = (
    r"(?:(?: there| here| (?:on|for|at) [\w' ]{1,24}?)? (?:is|are|takes|opens with|(?:is )?(?:set|changed) to))?:? "
)
ANOTHER = r"\s?(?:,|/|or|and|then|to|and then)\s{1,2}|\s{1,2}| (?:and|but) [\w ]{1,20} it['’]?s | and the new one is "
BACK_LINK = (
    r"[\"'”’]?(?:(?: (?:is|was|as)|[,.]? that['’]?s|[,.]? that is|\s?[=-]) (?:my|our|the|his|her) (?:[\w'’-]+ ){0,2}"
    r"|, the (?=\w+$)| [\w ]{1,24}, that['’]?s (?:my|the) |, (?:my|the) )"
)
OWNER = r"(?: (?:for|to|on|of|at|it|i) [\w'’ -]{1,30}?)?"
IS = r"(?:(?: (?:is|was|are|es|est|ist|lautet|é|è|är|это)|['’]s)(?: now| just| still)?:?|\s?[:=])\s{1,3}"
CLAUSE_END = r"(?=\s{0,3}(?:$|[,;!)\n]|\.(?!\w)|(?:and|but|so|if|lol|btw|all lower|no spaces|with a)\b))"
REMARK = (
    r"\w+(?:ed|ing|ly|[ai]ble|less|ful|ous|ive|where)|\w+-(?:\w+ed|only|sensitive|safe|proof|long|style|based)|(?:un"
    r"|in)?(?:safe|secure"
    r"|correct|valid|known|set|clear|sure)|wrong|right|weak|strong(?:er)?|short(?:er)?|long(?:er)?|bad|good"
    r"|fine|okay|ok|old"
    r"|new|easy|hard|simple|complex|lost|gone|stolen|forgotten|broken|hidden|written|blank|empty|same|different|private"
    r"|secret|rubbish|crap|shit|trash|garbage|stupid|dumb|silly|awful|great|unique|random|common|public|optional"
    r"|mandatory|necessary|important|temporary|enough|better|best|worse|slow|down|out|due|null|none|nothing|something"
    r"|not|no|nope|yes|yeah|sorry|thanks|never|nevermind|skip|dunno|forgot|way|very|quite|pretty|still|always|only"
    r"|kept|sent|shown|given|taken|reset|case|plain|plaintext|lowercase|uppercase|numeric|alphanumeric|default|obsolete"
    r"|dead|toast|ready|stuck|free|one|two|three|four|six|eight|twelve|under|inside|behind|over|help|like|tricky|pass"
)
SECURITY_ANSWER = (
    r"(?:[^.?!\n]{0,60}?(?: is| was| are|:|=)|[^.\n]{0,60}?answer(?: is|:)?) [\"'“]?"
    r"(?P<value>\w[\w'’ -]{1,40}?(?:, [\w'’ ]{1,30} (?-i:[A-Z])\w{1,20})?)[\"'”]?" + CLAUSE_END
)
ELECTRONICS = (
    r"\b(?:gpio|arduino|esp\d*|pwm|led|resistor|connector|header|analog|digital|voltage|solder\w*"
    r"|microcontroller|socket"
    r"|version|dependenc\w+|requirements|pip|npm|india|delivery|address|pinterest|bowling)\b"
)
CODE_CONTEXT = (
    rf"\b(?:{_LOCKS}|locker|toilet|entry|entrance|building|shed|wi-?fi|unlock\w*|get in|texted|sms|sent|read them|bank"
    r"|authenticator|verif\w+|log ?in|2fa|phone|scam|text you|e-?mailed)\b"
)
NOT_A_LOCK = (
    r"\b(?:error|exit\w*|fail\w*|crash\w*|status|return\w*|bug|script|program|compil\w+|discount|checkout|coupon|engine"
    r"|fault|tax|diagnos\w+|colou?r|course|flight|booking|order|area|postal|dial\w*|invoice|penal|section)\b"
)
ASKS = r"\?|\b(?:enter|tell me|give me|send|paste|provide|share|type|confirm)\b"
ABOUT_NOT_FOR = r"\b(?:when|how (?:many|long|old|often|much)|where|why|expir\w+|which (?:gate|door|card|bank))\b"
ANSWER_LEAD = (
    r"(?:^\W{0,3}|\b(?:it['’]?s|is|was|yes|yeah|yep|sure|ok|okay|with|to|first|then|or|tried|try|use|used|think"
    r"|um+)\W{1,3})$"
)
