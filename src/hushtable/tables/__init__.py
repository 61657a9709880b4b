"""Tables that add up. Each method is a package here, or `auto`, and `method.py` says what it provides."""
