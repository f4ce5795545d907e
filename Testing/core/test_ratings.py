"""Tables of ratings, as people save them."""

import pytest

from mrmotion import MRMotionError
from mrmotion.training.ratings import Rating, locate, read_ratings

EXPECTED = [("scans/José a.nii.gz", 1), ("scans/b.nii", 3)]


def table(tmp_path, text, encoding="utf-8", name="ratings.csv"):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("path,rating\nscans/José a.nii.gz,1\nscans/b.nii,3\n", "utf-8"),
        ("Path;Score\r\nscans\\José a.nii.gz;1,0\r\n;\r\nscans\\b.nii;3,0\r\n", "cp1252"),
        ("File name\tQuality\tNotes\nscans/José a.nii.gz\tGood\ta, b; c\nscans/b.nii\tSEVERE\n", "utf-16"),
        (
            'QC, March\n\n rating , path\n1, "scans/José a.nii.gz"\n3 ,scans/b.nii\n,scans/unrated.nii\n',
            "utf-8-sig",
        ),
        ("sep=;\rpath;rating;;\rscans/José a.nii.gz;1;;\rscans/b.nii;3;;\rscans/b.nii;3;;", "utf-8"),
    ],
)
def test_every_way_of_saving_reads_the_same(tmp_path, text, encoding):
    assert [(r.scan, r.score) for r in read_ratings(table(tmp_path, text, encoding))] == EXPECTED


def test_spellings_of_one_person_or_site_are_one(tmp_path):
    text = "path,person,site,rating\na,7,Oslo,Good.\nb,7.0,OSLO.,2\nc,7,\uff2fslo,3\nTotal,,,6\n"
    ratings = read_ratings(table(tmp_path, text))
    assert ratings == [Rating(scan, score, "7", "Oslo") for score, scan in enumerate("abc", start=1)]


def test_abide_is_good_only_when_every_rater_agrees(tmp_path):
    text = "subject_id,site,rater_1,rater_2,rater_3\n"
    text += "1,A,1,1,1\n2,A,1,0,1\n3,B,-1,-1,1\n4,B,n/a,1,1\n5,B,1,1,(1)\n"
    ratings = read_ratings(table(tmp_path, text))
    assert [rating.score for rating in ratings] == [1, 2, 3, 1, 2]
    assert ratings[2] == Rating("3", 3, "3", "B")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        ("a.nii,1\n", "no header row"),
        ("path,rating\n", "rates no scan"),
        ("path,rating\na.nii,1\nb.nii,0\n", "line 3: '0' is not a rating"),
        ("path,rating\na.nii,1\na.nii,2\n", "line 3 rates a.nii again"),
        ("path,rating\n,1\n", "line 2 has a rating but no scan"),
        ("path,rating\na,b.nii,1\n", "line 2 has more cells"),
        ("path,rating,Rating\na.nii,1,2\n", "two columns named"),
        ("path,rater_1,rater_2\na.nii,1,3\n", "ABIDE's"),
        ("PK\3\4\0\0", "save it as CSV"),
    ],
)
def test_a_wrong_table_says_what_is_wrong(tmp_path, text, message):
    with pytest.raises(MRMotionError, match=message):
        read_ratings(table(tmp_path, text))


def test_scans_are_found_by_path_name_or_subject(tmp_path):
    files = [tmp_path / f"sub-{n}/anat/sub-{n}_T1w.nii.gz" for n in ("01", "02", "0050002")]
    for file in files:
        file.parent.mkdir(parents=True)
        file.touch()
    text = "scan,score\nsub-01/anat/sub-01_T1w.nii.gz,1\nsub-02_T1w,2\n50002.0,1\nother/sub-02_T1w.nii.gz,1\n"
    path = table(tmp_path, text, name="derivatives/scores.csv")
    assert list(locate(read_ratings(path), path).values()) == [*files, None]


def test_an_ambiguous_name_is_not_guessed(tmp_path):
    for folder in "ab":
        table(tmp_path, "", name=f"{folder}/t1.nii")
    path = table(tmp_path, "scan,score\nt1,1\n")
    with pytest.raises(MRMotionError, match="Give its path"):
        locate(read_ratings(path), path)


def test_mr_art_scores_group_by_person(shared_data):
    path = shared_data / "mr-art/derivatives/scores.tsv"
    ratings = read_ratings(path)
    assert (len(ratings), len({rating.person for rating in ratings})) == (436, 148)
    assert sum(file is not None for file in locate(ratings, path).values()) == 6
