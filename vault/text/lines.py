"""Line ends."""


def unix_lines(text: str) -> str:
    """`text` with every kind of line end as LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
