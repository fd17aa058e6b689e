"""Code-mixed text: generating it, finding the language of its words, and measuring it."""
