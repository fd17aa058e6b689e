"""What a rater may ask for, and what may be published about them."""
