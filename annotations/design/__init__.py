"""From tables of sentences to tasks. Pure functions: nothing here touches the database."""
