"""The sections of the Glitch scan page. Each returns its words for `tokviz glitch`."""
