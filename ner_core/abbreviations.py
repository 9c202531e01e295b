"""English abbreviations for the tokeniser, without the final period. Model-written lists."""


def _make_set(*word_lists: str) -> frozenset[str]:
    return frozenset(" ".join(word_lists).split())


# These precede a name or a phrase, so no sentence ends at one. Matched in any letter case.
PREFIXES = _make_set(
    "adm ald amb asst assoc atty br brig capt cdr cllr cmdr col comdr cpl cr det dr drs e.g ens fr",
    "gen gov hon i.e insp lieut lt maj messrs mlle mme mr mrs ms msgr mt mx pfc pres prof pte pvt",
    "rep reps rev revd rt sen sens sgt smt spc supt v vs cf",
)
# Ranks and offices that may also end a sentence, or that are words or acronyms in another case
# ("a sec", "the SEC"). Matched in title case, or in upper case after another title.
TITLES = _make_set(
    # Military
    "adj adjt bdr bde bn cdre cdt cmde cmdt comdt flt fg gnr gp ldr lcdr lcpl ltjg mshl offr plt",
    "regt rfn sergt spr sqn ssgt sub tpr wg",
    # Police
    "ch comm commr const dep dets insps ofc ptl sgts",
    # Government and law
    "admin adv cdn chmn commn del dir exec govs govt secy sec treas undersec",
    # Church, academia and professions
    "abp bp engr lect mgr mons prin profs revs sra srta ven",
)
# Ordinary words, except after another title, as in "Fg. Off.".
DEPENDENT_TITLES = _make_set("off con cons")
# Matched in any letter case.
SUFFIXES = _make_set(
    "approx assn ave blvd bros co corp dept esq etc ft inc jnr jr ltd rd snr sr st univ",
    "feb apr aug sep sept oct nov dec ariz calif colo conn fla mich minn okla tenn",
)
# Ordinary words, unless a number follows.
NUMBER_PREFIXES = _make_set("art ch est fig jan jul jun mar no nos p pp rs sec tk vol")
# Several are words or names, so these count only after a party ("D-Del.") or a town and a comma.
US_STATES = _make_set(
    "Ala Ariz Ark Calif Cal Colo Conn Del Fla Ga Ida Ill Ind Kan Kans Ky La Mass Md Me Mich Minn",
    "Miss Mo Mont Neb Nebr Nev Okla Ore Oreg Pa Penn Tenn Tex Va Vt Wash Wis Wisc Wyo",
)
US_PARTIES = _make_set("D R I L DFL")
# Words and names with no vowel, which would otherwise count as abbreviations.
VOWELLESS_WORDS = _make_set(
    "brr cwm grr hm hmm hmmm mm mmm ng pfft pls plz psst rgds sh shh thx tsk zzz"
)
# After "the U.S." or "Acme Inc.", only such a word shows that a new sentence has begun.
SENTENCE_STARTERS = _make_set(
    "A After Also Although An And As At Because Before But By Despite During For From He Her Here",
    "His How However I If In It Its Many Meanwhile Mr Mrs Ms My Now On Our She Since So Some That",
    "The Their Then There These They This Those Though Under We What When Where While Why With",
    "Yet You",
)
