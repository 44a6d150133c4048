"""The labelling loop: a person reads the likeliest rows first."""
