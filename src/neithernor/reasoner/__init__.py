"""The four steps joined, for questions: parse, elicit, calibrate, infer."""
