"""Moving in and out: adopting a folder, importing other programs' stores, and the JSON export."""
