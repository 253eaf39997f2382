"""Fitting the recall scorer, and measuring it on vaults that the fit has not seen."""
