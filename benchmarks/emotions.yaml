# Each label of GoEmotions, worded once as an atom.
admiration: the writer shows admiration
amusement: the writer is amused
anger: the writer is angry
curiosity: the writer is curious
fear: the writer is afraid
gratitude: the writer is grateful
joy: the writer is joyful
love: the writer expresses love
remorse: the writer is remorseful
sadness: the writer is sad
