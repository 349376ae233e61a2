"""The published design: a frozen encoder, a dual-axis transformer, and a decoder fitted to each column."""
