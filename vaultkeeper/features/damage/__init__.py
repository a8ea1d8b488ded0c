"""Text that other writers took or changed."""
