"""Finding lasting changes of the head's pose from the image alone, and undoing them."""
