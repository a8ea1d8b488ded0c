from vaultkeeper.sources.layer_state import is_stale as is_stale
