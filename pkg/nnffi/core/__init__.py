"""What every runtime shares: errors, tensors, handles, and the session contract."""
