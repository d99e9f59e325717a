"""E-mail, as MIME or as Outlook saves it. Attached files are not read here."""

import email
import email.policy
from collections.abc import Iterator
from typing import Any

import webencodings

from scanner_documents.document import Document, Locked, Settings, time_or_none, unpaged
from scanner_documents.readers.html import read_html
from scanner_documents.readers.text import read as read_text

_ENCRYPTED = "the message is encrypted"


def read(data: bytes, settings: Settings) -> Document:
    message = email.message_from_bytes(
        data.removeprefix(b"\xef\xbb\xbf"), policy=email.policy.default
    )
    if not message.keys():
        return read_text(data, settings)
    is_enveloped = message.get_param("smime-type") in ("enveloped-data", "authEnveloped-data")
    if is_enveloped or message.get_content_type() == "multipart/encrypted":
        raise Locked(_ENCRYPTED)
    recipients = [str(each) for name in ("to", "cc") for each in message.get_all(name, [])]
    document = _message(
        str(message.get("subject", "")),
        str(message.get("from", "")),
        recipients,
        message["date"] and (message["date"].datetime or str(message["date"])),
        "\n".join(_bodies(message, settings)),
    )
    document.language = message["content-language"]
    return document


def read_outlook(data: bytes) -> Document:
    from oxmsg import Message

    message = Message.load(data)
    kinds = {each.mime_type for each in message.attachments}
    if message.message_class == "IPM.Note.SMIME" or "application/pgp-encrypted" in kinds:
        raise Locked(_ENCRYPTED)
    recipients = [f"{each.name} {each.email_address}" for each in message.recipients]
    body = message.body or read_html(message.html_body or "").text
    # The library returns the sender's header as it was sent, with its encoded words.
    sender = str(email.policy.default.header_factory("comments", message.sender or ""))
    document = _message(message.subject, sender, recipients, message.sent_date, body)
    if message.body is None and message.html_body is None:
        document.findings["no_text"] = "it has no plain or HTML body; only its headers were read"
    return document


def _message(subject: str, sender: str, recipients: list[str], sent: object, body: str) -> Document:
    text = unpaged("\n".join([subject, sender, *recipients, "", body]))
    document = Document(text.replace("\r\n", "\n"), title=subject, author=sender, created=sent)
    if time := time_or_none(sent):
        document.other_facets["datetime"] = time
    return document


def _bodies(part: Any, settings: Settings) -> Iterator[str]:
    """Yield the text that a mail program shows. Of alternatives, it is the longest."""
    if part.is_attachment():
        return
    if part.get_content_type() == "multipart/alternative":
        texts = ("\n".join(_bodies(each, settings)) for each in part.iter_parts())
        yield max(texts, key=lambda text: len(text.split()), default="")
    elif part.is_multipart():
        for each in part.get_payload():
            yield from _bodies(each, settings)
    elif part.get_content_type() in ("text/plain", "text/html"):
        encoding = webencodings.lookup(part.get_content_charset("")) or settings.encoding
        text, _ = webencodings.decode(part.get_payload(decode=True), encoding)
        yield read_html(text).text if part.get_content_subtype() == "html" else text
