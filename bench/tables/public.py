"""The tables that are known to be public. A name proves nothing, since a user's folder may use it too."""

from tabfrontier.bench.tables.datasets import Dataset

DIGESTS = {
    "kc2": "7ec56f770f0cae6918e20965be86067890095fbdddf16f68c8eb74520554adb3",
    "wdbc": "aa6e6336f0186d28d3d46a28041b4416f2b27bde6b9a57ae498e9cfeb66a4136",
    "ilpd": "85429ddc9e559524dc32a2c02bbbd9966e9479bd5c2d66f7c156c42cf625e54e",
    "diabetes": "1e514e3c4d197704cc0408fbfe1064e5eaa1256484af642a518e2a0dc06f2e4c",
    "vehicle": "9b04af59e499e09e069f2adcb57963583955633a1ce9d0cb66a8dfd3e25fabaf",
    "mfeat-zernike": "242cd29d1198c3859102c9d18989059290402cb560ac2321a56d4cc9aa8b48a6",
    "kr-vs-kp": "dd6124b6f5daac3fed42567b92efd4bb86a1b778ae15c1b7db0509fb337e0d45",
    "red-wine": "56016fd47f2093c11ce9cf0477681563605ad71d718d9f0d90562de1a9f2bab5",
    "auction-verification": "11f5ed2aacdd4d28e2c67778c1f56432c7f3077813ccefd16e064a827f04c67a",
    "abalone": "f9f432df8521a919547251dee5e380847cf2fbbc41c4daeae1594a70184a788a",
    "white-wine": "364610ade979e65fa3d01617e25999b5ff9850a3a478f5b8209cf3c83c940db5",
    "wind": "170730876a48893ad9d5c8618a699eb7b3acaacc0574a73e1e2961d262919503",
    "cpu-activity": "317ce7ac8a2fab2b56e96ca9c9f55c620304f8015c1e11f05e88b21271e58771",
    "health-insurance": "014d34774be0e9ef290500392c34644dbe78abccb09ad86734a015180ff1509a",
    "adult": "b48aed7a43436114543429f08c296401192f8921d1412f71135a7e96648d4c58",
    "breast-cancer": "183ceab5d5544c43ff64aa0489a60cd85f9996899acea818b38060ca12755a54",
    "diabetes-progression": "40838cbc802465c3b72211646aa8b57ce83a3f240456b73e141cfe11aa4a587c",
    "wine-cultivars": "44e2e0db58ea7d6f78424f2bb4fc2a0004c38ee16b4ab7b5160bfbe38fb793a7",
}
"""The `Table.digest` of each registered dataset, and of scikit-learn's."""


def is_public(dataset: Dataset) -> bool:
    return dataset.digest in DIGESTS.values()
