"""The background model: general language and fields of knowledge, against which a topic stands out."""
