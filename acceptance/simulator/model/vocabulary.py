"""A vocabulary made from common words and short runs of letters. English takes about 3.6 characters a token."""

from itertools import product
from string import ascii_lowercase, ascii_uppercase, digits

_WORDS = """
about above accept access account accurate achieve across action actual addition address advance affect after again
against agree agreement allow almost along already also although always among amount annual another answer anything
appear applicable apply approve area around arrange article assemble assess asset assign assume attach audit author
available average avoid away back balance base because become been before begin behalf behind being believe below
benefit best between beyond board both breach break bring build business call capital care carry case cash cause certain
change charge check chief choose circumstance claim clause clear client close code collect combine come commercial
commit committee common communicate company compare compete complete comply concern conclude condition conduct
confidential confirm connect consent consider consist construct contain content continue contract contribute control
convey copy corporate correct correspond cost could country course court cover create credit current customer damage
damages data date days decide declare default define degree delay deliver demand department depend deposit derive
describe design detail determine develop different direct director disclose discover discuss display dispute distribute
division document does dollar down during duty each early effect eight either employee enable engage engineer enough
ensure enter entire entitle equal equipment especially establish estimate even event every evidence example exceed
except exchange exclude exclusive execute exercise exist expect expense experience expire explain express extend extent
facility fact factor fail family feature field figure financial find first fiscal five follow force forecast foreign
form forward four freedom friend from full further future general give good govern government grant great ground group
growth guarantee half hand happen have help here high hold holder hour house however hundred identify immediate
implement important improve include income increase incur independent indicate individual industry information inspect
install instead insurance intend interest internal into introduce invest invoice involve issue item journal judge just
keep know landlord language large last later lease least leave legal less letter level liability license life like limit
line listen little local long look loss machine made maintain major make manage many market material matter mean measure
meeting member method might million minute model modify moment money month more morning most much must name national
nature necessary need neither network never next note nothing notice number object obligation observe obtain occur offer
office officer often once only open operate operation opinion option order ordinary organization original other
otherwise outside over owner paragraph part particular parties party pass payment people percent perform period permit
person personal place plan platform point policy portion position possible power practice prefer premises prepare
present president prevent previous price principal prior private probably problem procedure process produce product
profit program project promise prompt property protect provide provision public publish purchase purpose quality quarter
question rate reach read reason reasonable receipt receive recent recipient recognize record recover reduce refer
reference regard region regular regulation relate release relevant remain remove renew rent repair replace report
represent request require research reserve resource respect respond response responsible restore restrict result retain
return revenue review right risk safety sales same schedule school second secret section secure security seem select
separate serve service settle seven several shall share should show side signed significant similar simple since single
sixty small software some something source special specific specify spend square staff standard start state statement
still stock store street structure study subject submit substantial success such supplier supply support survey system
table take technical tenant term terminate than that their them themselves then there therefore these they thing think
third thirty this those though thought thousand three through time today together total toward trade train transaction
transfer travel treat twelve twenty under understand unless until upon used usual valid value various vehicle version
very violate want warrant water weather week well were what when where whether which while whole whose will winter with
withhold within without word work world would write writing written year young your
"""
_ENDINGS = "tion tions ation ations ment ments ness able ance ence ical ally ities ings ting ture sion ated ative ously"


def _forms(word: str) -> list[str]:
    stem = word.removesuffix("e")
    return [word.title(), word + "s", word + "ly", stem + "ed", stem + "ing"]


def vocabulary() -> dict[bytes, int]:
    def spelled(*alphabets: str) -> list[str]:
        return ["".join(letters) for letters in product(*alphabets)]

    lower, upper = ascii_lowercase, ascii_uppercase
    words = [" " + form for word in _WORDS.split() for form in _forms(word)] + _ENDINGS.split()
    entries = [word[:end] for word in words for end in range(2, len(word) + 1)]
    for start in ((" ", lower), (" ", upper), (upper, lower), (lower, lower), (digits, digits)):
        entries += spelled(*start) + spelled(*start, digits if digits in start else lower)
    entries += spelled(" ", lower, lower, lower) + spelled(" ", upper, "aehilnoru", lower) + spelled(upper, upper)
    entries += spelled(" ", "bcdfghlmnprstvw", "aeiou", "acdeilmnprstv", "aeilnost")
    entries += ["\n\n", ".\n", ".\n\n", "  ", "    ", "--", "##", '":', '",', '{"', '"}', *spelled(" ", '"($&|=-{')]
    # The lowest rank merges first. Long entries lead, so a word is eaten from its start in the largest bites.
    ordered = sorted(dict.fromkeys(entries), key=lambda entry: (entry[0] != " ", -len(entry)))
    tokens = [bytes([byte]) for byte in range(256)] + [entry.encode() for entry in ordered]
    return {token: rank for rank, token in enumerate(tokens)}
