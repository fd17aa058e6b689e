"""The study definition: what the study file, the designer and the API all read and write."""
