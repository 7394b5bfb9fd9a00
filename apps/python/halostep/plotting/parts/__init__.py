"""What the pictures of several commands share."""
