"""A student: a linear model that learns a judge's scores, and then stands in for it."""
