"""What `import lostconv` offers, and what the commands call. Heavy libraries load on first use."""
