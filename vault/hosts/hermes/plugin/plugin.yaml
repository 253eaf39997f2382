name: memvault
version: 0.3.0
description: Long-term memory that you can open in any text editor, without the size limits.
