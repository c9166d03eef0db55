"""age with a passphrase. pyrage takes only whole byte strings for that, so the plain text is held in memory."""

import pyrage

from edge_assistant.errors import InputError


def is_age(start: bytes) -> bool:
    return start.startswith(b"age-encryption.org/")


def encrypt(plain: bytes, passphrase: str) -> bytes:
    return bytes(pyrage.passphrase.encrypt(plain, passphrase))


def decrypt(sealed: bytes, passphrase: str | None) -> bytes:
    if not passphrase:
        raise InputError("The file is encrypted. Give its passphrase: edge-assistant import FILE asks for it.")
    try:
        return bytes(pyrage.passphrase.decrypt(sealed, passphrase))
    except (pyrage.DecryptError, OSError) as error:
        if "work parameter" in str(error):  # age allows 16 times what this machine does in a second.
            raise InputError(
                "The file's encryption takes more work to open than is allowed on this machine, so the passphrase was "
                "not tried. Try again when the machine is idle, or open it with: age --decrypt"
            ) from error
        raise InputError("The passphrase is wrong, or the file is damaged. Nothing was changed.") from error
