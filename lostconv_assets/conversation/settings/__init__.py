"""The ways in which an instruction can reach the assistant."""
