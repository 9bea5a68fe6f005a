"""The standard splits of the ERG's treebank, for the 1214 and the 2025 layout."""

import re
from pathlib import Path

from fairseq_eds.errors import InputError
from fairseq_eds.formats.profile import is_profile, is_virtual

Splits = dict[str, list[Path]]
TRAINING_SPLITS = ("train", "silver", "bronze")

# ERG 1214 cuts each section into wsj00a, wsj00b and so on.
_DEEPBANK = {"train": "wsj[01][0-9][a-z]?", "valid": "wsj20[a-z]?", "test": "wsj21[a-z]?"}
_OTHER_TRAIN = (
    "bcs|ccs|control|csli|ecoc|ecos|esd|fracas|handp12|hike|jh[0-5]?|mrs|ntucle|pest|peted|ps"
    "|rtc00[01]|sc0[1-3]|scm|sh-spband-r|sh-spec|tg[12]?|trec|vm(6|13|31)|ws(0[1-9]|1[01])"
    "|ws2(0[1-9]|1[01])"
)
_OTHER_VALID = "ecpa|ws2?12"
_OTHER_TEST = "cb|jhk|jhu|tgk|tgu|psk|psu|ws2?13"


def standard_splits(treebank: Path, all_domains: bool, skip: list[str]) -> tuple[Splits, list[str]]:
    """Return the profiles of each split, and the names of those in none.

    A profile that is not listed here may be someone's test set, so nothing trains on it.
    """
    gold = next((f for f in (treebank / "tsdb/gold", treebank / "gold") if f.is_dir()), treebank)
    profiles = [folder for folder in sorted(gold.iterdir()) if is_profile(folder)]
    if unknown := set(skip) - {profile.name for profile in profiles}:
        raise InputError(gold, f"there is no profile {min(unknown)} to skip")
    patterns = dict(_DEEPBANK)
    if all_domains:
        patterns["train"] += f"|{_OTHER_TRAIN}"
        patterns["valid-other"] = _OTHER_VALID
        tests = (profile.name for profile in profiles if re.fullmatch(_OTHER_TEST, profile.name))
        patterns |= {f"test-{name}": name for name in tests}
    splits: Splits = {}
    unused = []
    for profile in profiles:
        split = next((s for s, names in patterns.items() if re.fullmatch(names, profile.name)), "")
        # A virtual profile would repeat the real ones.
        if split and profile.name not in skip and not is_virtual(profile):
            splits.setdefault(split, []).append(profile)
        else:
            unused.append(profile.name)
    for split, sections in (("train", "wsj00 to wsj19"), ("valid", "wsj20")):
        if split not in splits:
            cause = f"no {split} profile ({sections}); name other data with --train and --dev"
            raise InputError(gold, cause)
    return {split: splits[split] for split in patterns if split in splits}, unused
