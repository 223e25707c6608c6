"""What berth accepts as a name, a key or a value."""
import re

LONGEST = 255


def is_entry(key: object, value: object) -> bool:
    return is_name(key) and (value == "" or is_name(value))


def is_name(text: object) -> bool:
    return isinstance(text, str) and 0 < len(text) <= LONGEST and text.isprintable()


def plain_name(text: str) -> str:
    """Empty if berth cannot hold it, or would take it for a UUID."""
    name = text.strip()
    return name if is_name(name) and not re.fullmatch("[0-9a-fA-F]{32}", name.replace("-", "")) else ""


def unique_name(text: str, uuid: str) -> str:
    """Nova's names may repeat, and berth's may not."""
    return f"{plain_name(text)[:200]} ({uuid[:13]})".strip()
