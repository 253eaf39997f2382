name: memvault
version: 0.2.0
description: Long-term memory that you can open in any text editor, without the size limits.
