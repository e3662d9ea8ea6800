"""Gives new products a small share of a list, and learns from their clicks."""
