"""The pages that raters and researchers see."""
