"""Reading and preparing text: terms, dates, secrets and the fence."""
