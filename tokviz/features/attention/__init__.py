"""Attention over tokens and words."""
