"""Write a spaCy model's word vectors in word2vec's binary format: MODEL OUT. Needs spaCy."""

import sys

import spacy
from gensim.models import KeyedVectors

if __name__ == "__main__":
    vocabulary = spacy.load(sys.argv[1]).vocab
    keys, rows = zip(*vocabulary.vectors.key2row.items(), strict=True)
    vectors = KeyedVectors(vocabulary.vectors.shape[1])
    words = [vocabulary.strings[key] for key in keys]
    usable = [i for i, word in enumerate(words) if word.split() == [word]]
    vectors.add_vectors(
        [words[i] for i in usable], vocabulary.vectors.data[[rows[i] for i in usable]]
    )
    vectors.save_word2vec_format(sys.argv[2], binary=True)
