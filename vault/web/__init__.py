"""The panel: a web page, and the JSON routes behind it, which only translate to the library."""
