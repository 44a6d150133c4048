"""A student: a linear model that learns a judge's scores, and then scores in its place."""
