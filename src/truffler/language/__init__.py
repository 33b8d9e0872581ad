"""Words and meaning: stems, languages, the sentence encoder and its table of token vectors."""
