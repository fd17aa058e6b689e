"""Drive Evalsite's rater pages over HTTP, beside Turkle, Potato and Pearmut in the same run."""
