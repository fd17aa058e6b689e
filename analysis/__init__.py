"""Analysis of human ratings, on pandas and NumPy. Nothing here needs Django or a database."""
