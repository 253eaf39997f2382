"""Fitting the model that chooses what an overfull opener keeps."""
