"""The record and the warehouse, written up for people."""
