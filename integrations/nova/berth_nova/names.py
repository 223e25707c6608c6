"""What berth accepts as a name, a key or a value."""

LONGEST = 255


def is_entry(key: object, value: object) -> bool:
    return is_name(key) and (value == "" or is_name(value))


def is_name(text: object) -> bool:
    return isinstance(text, str) and 0 < len(text) <= LONGEST and text.isprintable()
