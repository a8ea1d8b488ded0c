from vaultkeeper.features.prompt.checks import cuts_in as cuts_in
from vaultkeeper.features.prompt.checks import not_sent as not_sent
