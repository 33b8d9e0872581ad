"""From bytes to a reading: text, links and metadata. Nothing here touches the network."""
